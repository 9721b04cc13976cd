<?xml version="1.0" encoding="UTF-8"?>
<!-- A Spark batch. On a cluster, Spark's own Jackson comes first on the class path. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>example</groupId>
    <artifactId>recipes</artifactId>
    <version>1</version>
  </parent>
  <artifactId>spark</artifactId>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.15.2</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>3.5.10</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.copysync</groupId>
      <artifactId>copysync</artifactId>
      <version>${copysync.version}</version>
    </dependency>
  </dependencies>
</project>
