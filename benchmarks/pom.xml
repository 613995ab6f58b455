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

  <artifactId>sherd-benchmarks</artifactId>
  <name>Sherd benchmarks</name>
  <description>Measures Sherd beside the raw driver.</description>

  <properties>
    <maven.source.skip>true</maven.source.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <test.forks>2</test.forks>
    <jmh.version>1.37</jmh.version>
    <!-- JMH's own options, such as -Djmh.options="-f 3". -->
    <jmh.options/>
    <!-- Options of the other commands. Each main class says which it takes. -->
    <folder/>
    <listed>3</listed>
    <scale>0.1</scale>
    <layout>broadcast</layout>
    <warmup>5</warmup>
    <runs>3</runs>
    <rows>1000000</rows>
    <only/>
    <server.url/>
    <cluster.url/>
    <plain.url/>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- Flowable and ShardingSphere bring parts of different releases. -->
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.19.2</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.sherd</groupId>
      <artifactId>sherd-driver</artifactId>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>io.trino.tpch</groupId>
      <artifactId>tpch</artifactId>
      <version>1.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.shardingsphere</groupId>
      <artifactId>shardingsphere-jdbc</artifactId>
      <version>5.5.2</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.flowable</groupId>
      <artifactId>flowable-engine</artifactId>
      <version>7.2.0</version>
    </dependency>
    <dependency>
      <groupId>org.quartz-scheduler</groupId>
      <artifactId>quartz</artifactId>
      <version>2.5.2</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.session</groupId>
      <artifactId>spring-session-jdbc</artifactId>
      <version>3.5.7</version>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
          <executions>
            <execution>
              <phase>compile</phase>
              <goals>
                <goal>exec</goal>
              </goals>
            </execution>
          </executions>
          <configuration>
            <executable>${java.home}/bin/java</executable>
            <workingDirectory>${session.executionRootDirectory}</workingDirectory>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <!-- The test asserts no time, so it may run beside another JMH. -->
            <jmh.ignoreLock>true</jmh.ignoreLock>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The driver's throw-away servers. Any profile below turns this one off, since a build that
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

    <!-- mvn -q -Dquick -Pbenchmark -pl benchmarks -am compile -->
    <profile>
      <id>benchmark</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <commandlineArgs>"-Dserver.url=${server.url}" "-Donly=${only}" -Drows=${rows} -Dout=${project.build.directory} -classpath %classpath dev.sherd.benchmarks.overhead.Suite ${jmh.options}</commandlineArgs>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Psqllogictest -pl benchmarks -am compile -Dfolder=DIR -->
    <profile>
      <id>sqllogictest</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Dfolder=${folder}</argument>
                <argument>-Dlisted=${listed}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.logictest.LogicTests</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Ptwin -pl benchmarks -am compile -Dfolder=DIR -Dserver.url=URL -Dplain.url=URL -->
    <profile>
      <id>twin</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Dfolder=${folder}</argument>
                <argument>-Dserver.url=${server.url}</argument>
                <argument>-Dplain.url=${plain.url}</argument>
                <argument>-Dlisted=${listed}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.twin.TwinSuites</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Ptpch -pl benchmarks -am compile -->
    <profile>
      <id>tpch</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Dscale=${scale}</argument>
                <argument>-Dlayout=${layout}</argument>
                <argument>-Dwarmup=${warmup}</argument>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-Dplain.url=${plain.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.tpch.Tpch</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Popening -pl benchmarks -am compile -->
    <profile>
      <id>opening</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.opening.Opening</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Pcommit -pl benchmarks -am compile -->
    <profile>
      <id>commit</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.commit.Commits</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Pisolation -pl benchmarks -am compile -->
    <profile>
      <id>isolation</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.isolation.IsolationCosts</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Dquick -Plookup -pl benchmarks -am compile -->
    <profile>
      <id>lookup</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.lookup.Lookups</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- mvn -q -Dquick -Pbulk -pl benchmarks -am compile -->
    <profile>
      <id>bulk</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Druns=${runs}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-Dplain.url=${plain.url}</argument>
                <argument>-Xmx128m</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.bulk.LargeStatements</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- mvn -q -Dquick -Pmove -pl benchmarks -am compile -->
    <profile>
      <id>move</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <arguments>
                <argument>-Xmx128m</argument>
                <argument>-Drows=${rows}</argument>
                <argument>-Dcluster.url=${cluster.url}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>dev.sherd.benchmarks.move.Moves</argument>
              </arguments>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- mvn -q -Dquick -Pbenchbase -pl benchmarks -am compile -Dfolder=DIR -Dserver.url=URL -->
    <profile>
      <id>benchbase</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <commandlineArgs>"-Dserver.url=${server.url}" "-Donly=${only}" -Druns=${runs} "-Dfolder=${folder}" -classpath %classpath:${folder}:${folder}/target/classes:${folder}/lib/* dev.sherd.benchmarks.application.Workloads</commandlineArgs>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- mvn -q -Dquick -Pscaling -pl benchmarks -am compile -Dfolder=DIR -Dserver.url=URL -->
    <profile>
      <id>scaling</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <commandlineArgs>"-Dserver.url=${server.url}" "-Donly=${only}" -Druns=${runs} "-Dfolder=${folder}" -classpath %classpath:${folder}:${folder}/target/classes:${folder}/lib/* dev.sherd.benchmarks.application.Scaling</commandlineArgs>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- mvn -q -Dquick -Pframeworks -pl benchmarks -am compile -Dserver.url=URL -->
    <profile>
      <id>frameworks</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <commandlineArgs>"-Dserver.url=${server.url}" "-Donly=${only}" -Druns=${runs} -classpath %classpath dev.sherd.benchmarks.application.Frameworks</commandlineArgs>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
