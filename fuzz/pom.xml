<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>pgring</groupId>
    <artifactId>pgring-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgring-fuzz</artifactId>

  <dependencies>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Each of these tests keeps only one core busy. -->
          <forkCount>2</forkCount>
          <excludes>
            <exclude>**/CoverageGuidedTest.java</exclude>
          </excludes>
          <properties>
            <configurationParameters>
              jqwik.reporting.onlyfailures = true
              jqwik.database =
              jazzer.instrument = pgring.**
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
