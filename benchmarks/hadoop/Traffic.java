import java.io.IOException;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** Bytes sent to each client with status 200. */
public class Traffic {
  public static class LineMapper extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final Text client = new Text();
    private final LongWritable size = new LongWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      if (fields[8].equals("200") && !fields[9].equals("-")) {
        client.set(fields[0]);
        size.set(Long.parseLong(fields[9]));
        context.write(client, size);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = LocalJob.create(args, LineMapper.class, LongWritable.class);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    LocalJob.run(job);
  }
}
