import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;

/** Requests for JPEGs, GIFs and everything else, in counters. */
public class ImageCounter {
  public static class LineMapper extends Mapper<LongWritable, Text, Text, NullWritable> {
    private Counter jpg;
    private Counter gif;
    private Counter other;

    @Override
    protected void setup(Context context) {
      jpg = context.getCounter("ImageCounter", "jpg");
      gif = context.getCounter("ImageCounter", "gif");
      other = context.getCounter("ImageCounter", "other");
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      // String.split compiles no pattern for a single character.
      String[] pieces = line.toString().split("\"");
      if (pieces.length < 2) {
        return;
      }
      String[] request = pieces[1].split(" ");
      if (request.length < 2) {
        return;
      }
      String path = request[1].toLowerCase(Locale.ROOT);
      (path.endsWith(".jpg") ? jpg : path.endsWith(".gif") ? gif : other).increment(1);
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = LocalJob.create(args, LineMapper.class, NullWritable.class);
    job.setNumReduceTasks(0);
    LocalJob.run(job);
    Counters counters = job.getCounters();
    for (String kind : new String[] {"jpg", "gif", "other"}) {
      long count = counters.findCounter("ImageCounter", kind).getValue();
      System.out.printf(Locale.ROOT, "%-5s = %d%n", kind.toUpperCase(Locale.ROOT), count);
    }
  }
}
