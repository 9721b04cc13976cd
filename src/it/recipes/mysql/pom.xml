<?xml version="1.0" encoding="UTF-8"?>
<!-- A MySQL source, with its one dependency. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>example</groupId>
    <artifactId>recipes</artifactId>
    <version>1</version>
  </parent>
  <artifactId>mysql</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.copysync</groupId>
      <artifactId>copysync-mysql</artifactId>
      <version>${copysync.version}</version>
      <type>pom</type>
    </dependency>
  </dependencies>
</project>
