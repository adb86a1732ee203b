import java.io.File;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** What the jobs share: text keys, INPUT and OUTPUT arguments, and a local runner tuned for speed. */
final class LocalJob {
  private LocalJob() {}

  static Configuration tuned() {
    Configuration conf = new Configuration();
    // By default the local runner uses one core, and the client notices the end of a job seconds late.
    conf.setInt("mapreduce.local.map.tasks.maximum", Runtime.getRuntime().availableProcessors());
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 20);
    conf.setInt("mapreduce.client.completion.pollinterval", 20);
    // The harness deletes the working directory after each run.
    conf.set("hadoop.tmp.dir", new File("tmp").getAbsolutePath());
    conf.set("mapreduce.jobtracker.staging.root.dir", "${hadoop.tmp.dir}/staging");
    return conf;
  }

  static Job create(String[] args, Class<? extends Mapper<?, ?, ?, ?>> mapper, Class<?> mapValue) throws IOException {
    Job job = Job.getInstance(tuned());
    job.setMapperClass(mapper);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(mapValue);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job;
  }

  static void run(Job job) throws Exception {
    if (!job.waitForCompletion(false)) {
      throw new IOException("the job failed");
    }
  }
}
