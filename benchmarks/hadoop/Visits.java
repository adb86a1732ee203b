import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Distinct pages that each client asked for. */
public class Visits {
  public static class LineMapper extends Mapper<LongWritable, Text, Text, Text> {
    private final Text client = new Text();
    private final Text page = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      client.set(fields[0]);
      page.set(fields[6]);
      context.write(client, page);
    }
  }

  public static class DistinctReducer extends Reducer<Text, Text, Text, IntWritable> {
    @Override
    protected void reduce(Text client, Iterable<Text> pages, Context context) throws IOException, InterruptedException {
      Set<String> distinct = new HashSet<>();
      for (Text page : pages) {
        distinct.add(page.toString());
      }
      context.write(client, new IntWritable(distinct.size()));
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = LocalJob.create(args, LineMapper.class, Text.class);
    job.setReducerClass(DistinctReducer.class);
    LocalJob.run(job);
  }
}
