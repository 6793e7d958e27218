<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>pgring</groupId>
    <artifactId>pgring-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgring-uring</artifactId>

  <dependencies>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
