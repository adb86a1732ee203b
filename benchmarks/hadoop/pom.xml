<!-- Only names the jars to fetch. The harness compiles the jobs with javac. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>sengi</groupId>
  <artifactId>hadoop-benchmarks</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client</artifactId>
      <version>3.5.0</version>
    </dependency>
  </dependencies>
</project>
