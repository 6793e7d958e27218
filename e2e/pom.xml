<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>pgring</groupId>
    <artifactId>pgring-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgring-e2e</artifactId>

  <dependencies>
    <!-- Only so that the program is built first: these tests see it as a black box. -->
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-dist</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <version>42.7.15</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
