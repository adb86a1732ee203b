import java.io.IOException;
import java.util.regex.Pattern;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** How often each word occurs. */
public class WordCount {
  public static class LineMapper extends Mapper<LongWritable, Text, Text, IntWritable> {
    private static final Pattern SEPARATOR = Pattern.compile("\\W+");
    private static final IntWritable ONE = new IntWritable(1);
    private final Text key = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      for (String word : SEPARATOR.split(line.toString())) {
        if (!word.isEmpty()) {
          key.set(word);
          context.write(key, ONE);
        }
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = LocalJob.create(args, LineMapper.class, IntWritable.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(IntSumReducer.class);
    LocalJob.run(job);
  }
}
