<?xml version="1.0" encoding="UTF-8"?>
<!-- The command line, to be unpacked anywhere. bin/copysync runs from lib/ where that exists. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>bin</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <fileSets>
    <fileSet>
      <directory>bin</directory>
      <fileMode>0755</fileMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>config/**</include>
        <include>docs/**</include>
        <include>CHANGELOG.md</include>
        <include>CONTRIBUTING.md</include>
        <include>LICENSE</include>
        <include>README.md</include>
      </includes>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <!-- Kafka Connect's REST server, which Debezium's engine depends on and never starts. -->
      <excludes>
        <exclude>org.eclipse.jetty*:*</exclude>
        <exclude>org.glassfish*:*</exclude>
        <exclude>jakarta*:*</exclude>
        <exclude>javax*:*</exclude>
        <exclude>com.sun.activation:*</exclude>
        <exclude>com.fasterxml.jackson.jakarta*:*</exclude>
        <exclude>io.swagger*:*</exclude>
        <exclude>org.javassist:*</exclude>
        <exclude>org.bitbucket.b_c:*</exclude>
        <exclude>*:jackson-module-jakarta-xmlbind-annotations</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
