import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HexFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.SequenceFileAsTextRecordReader;

/**
 * Has Hadoop read and write files for test_hadoop.py. Each line of input is a method's name and its arguments, between
 * tabs, and is answered by "ok" or the exception. A listing has a key, a tab and a value on each line.
 */
public class Exchange {
  static final Configuration CONF = new Configuration();
  static final CompressionCodecFactory CODECS = new CompressionCodecFactory(CONF);

  public static void main(String[] args) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = line.split("\t");
      try {
        switch (words[0]) {
          case "compress" -> compress(words[1], words[2], Integer.parseInt(words[3]));
          case "decompress" -> decompress(words[1], words[2]);
          case "write" -> write(words[1], words[2], words[3], words[4], words[5], words[6]);
          case "list" -> list(words[1], words[2], Long.parseLong(words[3]));
          default -> throw new IllegalArgumentException(words[0]);
        }
        System.out.println("ok");
      } catch (Exception | LinkageError error) {
        error.printStackTrace();
        System.out.println(error.toString().replace('\n', ' '));
      }
    }
  }

  static void compress(String source, String target, int step) throws Exception {
    CompressionCodec codec = CODECS.getCodec(new Path(target));
    byte[] data = Files.readAllBytes(Paths.get(source));
    try (OutputStream out = codec.createOutputStream(Files.newOutputStream(Paths.get(target)))) {
      for (int at = 0; at < data.length; at += step) {
        out.write(data, at, Math.min(step, data.length - at));
      }
    }
  }

  static void decompress(String source, String target) throws Exception {
    CompressionCodec codec = CODECS.getCodec(new Path(source));
    try (InputStream in = codec.createInputStream(Files.newInputStream(Paths.get(source)))) {
      Files.copy(in, Paths.get(target));
    }
  }

  static void write(String listing, String target, String keyName, String valueName, String type, String codec)
      throws Exception {
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("made by"), new Text("a test"));
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            CONF,
            SequenceFile.Writer.file(new Path(target)),
            SequenceFile.Writer.keyClass(Class.forName("org.apache.hadoop.io." + keyName)),
            SequenceFile.Writer.valueClass(Class.forName("org.apache.hadoop.io." + valueName)),
            SequenceFile.Writer.metadata(metadata),
            SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(type), CODECS.getCodecByName(codec)))) {
      for (String line : Files.readAllLines(Paths.get(listing))) {
        String[] fields = line.split("\t", -1);
        writer.append(parse(keyName, fields[0]), parse(valueName, fields[1]));
      }
    }
  }

  /** Reads split by split, as a job would. */
  static void list(String source, String listing, long splitSize) throws Exception {
    long size = Files.size(Paths.get(source));
    try (PrintWriter out = new PrintWriter(listing, StandardCharsets.UTF_8)) {
      for (long start = 0; start < size; start += splitSize) {
        FileSplit split = new FileSplit(new Path(source), start, Math.min(splitSize, size - start), new String[0]);
        try (SequenceFileAsTextRecordReader reader = new SequenceFileAsTextRecordReader(CONF, split)) {
          for (Text key = new Text(), value = new Text(); reader.next(key, value); ) {
            out.print(key + "\t" + value + "\n");
          }
        }
      }
    }
  }

  static Writable parse(String name, String text) {
    return switch (name) {
      case "NullWritable" -> NullWritable.get();
      case "Text" -> new Text(text);
      case "BytesWritable" -> new BytesWritable(HexFormat.ofDelimiter(" ").parseHex(text));
      case "BooleanWritable" -> new BooleanWritable(Boolean.parseBoolean(text));
      case "ByteWritable" -> new ByteWritable(Byte.parseByte(text));
      case "ShortWritable" -> new ShortWritable(Short.parseShort(text));
      case "IntWritable" -> new IntWritable(Integer.parseInt(text));
      case "LongWritable" -> new LongWritable(Long.parseLong(text));
      case "VIntWritable" -> new VIntWritable(Integer.parseInt(text));
      case "VLongWritable" -> new VLongWritable(Long.parseLong(text));
      case "FloatWritable" -> new FloatWritable(Float.parseFloat(text));
      case "DoubleWritable" -> new DoubleWritable(Double.parseDouble(text));
      default -> throw new IllegalArgumentException(name);
    };
  }
}
