<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>pgring</groupId>
    <artifactId>pgring-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgring-demo</artifactId>

  <dependencies>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-testkit</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>pgring-demo</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>pgring.demo.Demo</mainClass>
            </manifest>
            <manifestEntries>
              <Class-Path>../../testkit/target/classes/</Class-Path>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
