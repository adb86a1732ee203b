<!-- Only names the jars that Exchange.java runs with. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>sengi</groupId>
  <artifactId>hadoop-exchange</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client</artifactId>
      <version>3.5.0</version>
    </dependency>
    <!-- Hadoop's Lz4Codec needs this, and leaves it to the user. -->
    <dependency>
      <groupId>at.yawk.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>1.10.4</version>
    </dependency>
  </dependencies>
</project>
