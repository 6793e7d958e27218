<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>pgring</groupId>
    <artifactId>pgring-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgring-dist</artifactId>

  <dependencies>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-uring</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>pgring</groupId>
      <artifactId>pgring-nio-fallback</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- target/pgring.jar: the pooler, both engines and their libraries in one runnable jar. -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/pgring.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/io.netty.versions.properties</exclude>
                    <exclude>META-INF/native-image/**</exclude>
                    <exclude>META-INF/resources/webjars/uplot/*/dist/uPlot.cjs.js</exclude>
                    <exclude>META-INF/resources/webjars/uplot/*/dist/uPlot.esm.js</exclude>
                    <exclude>META-INF/resources/webjars/uplot/*/dist/uPlot.iife.js</exclude>
                    <exclude>META-INF/resources/webjars/uplot/*/dist/uPlot.d.ts</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <!-- Several libraries use these names, and each one's terms must survive. -->
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>pgring.boot.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Title>pgring</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                    <Add-Opens>java.base/jdk.internal.misc java.base/sun.nio.ch</Add-Opens>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
