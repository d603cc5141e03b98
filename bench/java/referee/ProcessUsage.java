import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What Linux says that a process has used. */
final class ProcessUsage {
  static double cpuSeconds(long pid) throws IOException {
    return cpuSeconds(Files.readString(Path.of("/proc/" + pid + "/stat")));
  }

  /** That of librdkafka's threads, and of the one on which Millrace hands it records. */
  static double librdkafkaCpuSeconds(long pid) throws IOException {
    double sum = 0;
    try (var threads = Files.newDirectoryStream(Path.of("/proc/" + pid + "/task"))) {
      for (Path thread : threads) {
        try {
          String stat = Files.readString(thread.resolve("stat"));
          if (stat.contains("(rdk:") || stat.contains("(commit)"))
            sum += cpuSeconds(stat);
        } catch (IOException ended) {
          // Threads come and go.
        }
      }
    }
    return sum;
  }

  private static double cpuSeconds(String stat) {
    String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
    long userTicks = Long.parseLong(afterName[11]);
    long systemTicks = Long.parseLong(afterName[12]);
    return (userTicks + systemTicks) / 100.0;
  }

  static long peakKibibytes(long pid) throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/" + pid + "/status"))) {
      if (line.startsWith("VmHWM:"))
        return Long.parseLong(line.replaceAll("\\D", ""));
    }
    throw new IllegalStateException("process " + pid + " has exited");
  }
}
