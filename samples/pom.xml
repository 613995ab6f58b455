<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.sherd</groupId>
    <artifactId>sherd-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>sherd-samples</artifactId>
  <packaging>pom</packaging>
  <name>Sherd samples</name>
  <description>Programs that a user would write.</description>

  <modules>
    <module>hibernate</module>
    <module>spring-boot</module>
    <module>libraries</module>
    <module>shardingsphere</module>
    <module>shell</module>
    <module>tour</module>
  </modules>

  <properties>
    <!-- Each sample's own class, and the URL that it is given if it takes one. -->
    <sample.main>none</sample.main>
    <sample.skip>true</sample.skip>
    <sample.url/>
    <maven.install.skip>true</maven.install.skip>
    <maven.source.skip>true</maven.source.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.sherd</groupId>
      <artifactId>sherd-driver</artifactId>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The driver's throw-away servers. The profile below turns this one off, since a build that
         stops at compile has no test classes to offer. -->
    <profile>
      <id>test-servers</id>
      <activation>
        <activeByDefault>true</activeByDefault>
      </activation>
      <dependencies>
        <dependency>
          <groupId>dev.sherd</groupId>
          <artifactId>sherd-driver</artifactId>
          <version>${project.version}</version>
          <type>test-jar</type>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>

    <!-- mvn -q -Dquick -Prun -pl samples/NAME -am compile [-Dsample.url=URL] -->
    <profile>
      <id>run</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.6.4</version>
            <executions>
              <execution>
                <phase>compile</phase>
                <goals>
                  <goal>java</goal>
                </goals>
                <configuration>
                  <skip>${sample.skip}</skip>
                  <!-- In Maven's own JVM, since Maven would take some of a child's keystrokes. -->
                  <mainClass>${sample.main}</mainClass>
                  <commandlineArgs>${sample.url}</commandlineArgs>
                  <cleanupDaemonThreads>false</cleanupDaemonThreads>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
