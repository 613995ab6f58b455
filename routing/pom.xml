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

  <artifactId>sherd-routing</artifactId>
  <name>Sherd routing</name>
  <description>Turns SQL text and a catalog snapshot into a plan. Opens no connection.</description>

  <dependencies>
    <dependency>
      <groupId>dev.sherd</groupId>
      <artifactId>sherd-partition-rules</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.sherd</groupId>
      <artifactId>sherd-keygen</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
