<?xml version="1.0" encoding="UTF-8"?>
<!-- The sink, to be unpacked into a worker's plugin.path. The worker brings Kafka's classes and SLF4J. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>kafka-connect</id>
  <formats>
    <format>zip</format>
  </formats>
  <baseDirectory>copysync-kafka-connect</baseDirectory>
  <files>
    <file>
      <source>LICENSE</source>
    </file>
    <file>
      <source>docs/kafka-connect.md</source>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <includes>
        <include>io.copysync:copysync</include>
        <include>org.postgresql:postgresql</include>
        <include>com.zaxxer:HikariCP</include>
        <include>io.micrometer:micrometer-core</include>
        <include>io.micrometer:micrometer-commons</include>
        <include>io.micrometer:micrometer-observation</include>
        <include>org.hdrhistogram:HdrHistogram</include>
        <include>com.fasterxml.jackson.core:*</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
