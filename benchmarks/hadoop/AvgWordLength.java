import java.io.IOException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Mean word length by first letter. */
public class AvgWordLength {
  public static class LineMapper extends Mapper<LongWritable, Text, Text, IntWritable> {
    private static final Pattern SEPARATOR = Pattern.compile("\\W+");
    private final Text letter = new Text();
    private final IntWritable length = new IntWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      for (String word : SEPARATOR.split(line.toString())) {
        if (!word.isEmpty()) {
          letter.set(word.substring(0, 1).toLowerCase(Locale.ROOT));
          length.set(word.length());
          context.write(letter, length);
        }
      }
    }
  }

  public static class AverageReducer extends Reducer<Text, IntWritable, Text, DoubleWritable> {
    @Override
    protected void reduce(Text letter, Iterable<IntWritable> lengths, Context context)
        throws IOException, InterruptedException {
      long total = 0;
      long count = 0;
      for (IntWritable length : lengths) {
        total += length.get();
        count++;
      }
      context.write(letter, new DoubleWritable((double) total / count));
    }
  }

  public static void main(String[] args) throws Exception {
    Job job = LocalJob.create(args, LineMapper.class, IntWritable.class);
    job.setReducerClass(AverageReducer.class);
    LocalJob.run(job);
  }
}
