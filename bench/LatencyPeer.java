import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Flink's side of the latency measure, with default settings. Only the last million records count, after warming up. */
public class LatencyPeer {
    static final int COUNT = 1_300_000;
    static final int WARM_UP = 300_000;
    static final long GAP_NANOS = 10_000;
    static final long[] LATENCIES = new long[COUNT];
    static volatile long first;

    public static void main(String[] args) throws Exception {
        Configuration options = new Configuration();
        options.setString("rest.bind-address", "127.0.0.1");
        StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(2, options);
        env.fromSequence(0, COUNT - 1).setParallelism(1)
                .map(n -> {
                    if (n == 0) first = System.nanoTime();
                    while (System.nanoTime() < first + n * GAP_NANOS) Thread.onSpinWait();
                    return n;
                }).returns(Types.LONG).setParallelism(1)
                .keyBy(n -> n, Types.LONG)
                .map(n -> LATENCIES[n.intValue()] = System.nanoTime() - first - n * GAP_NANOS).returns(Types.LONG)
                .sinkTo(new DiscardingSink<>());
        env.execute("latency");
        long[] counted = Arrays.copyOfRange(LATENCIES, WARM_UP, COUNT);
        Arrays.sort(counted);
        System.out.printf("Flink: median %.1f ms, p99 %.1f ms%n",
                counted[counted.length / 2] / 1e6, counted[counted.length / 100 * 99] / 1e6);
    }
}
