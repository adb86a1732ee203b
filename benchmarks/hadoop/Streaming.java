import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/** Hadoop Streaming with its usual arguments, on the same tuned runner as the other jobs. */
public class Streaming {
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(LocalJob.tuned(), new StreamJob(), args));
  }
}
