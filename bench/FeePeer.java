import org.apache.flink.table.functions.ScalarFunction;

/** Flink's side of the user function in sql_function.cpp. */
public class FeePeer extends ScalarFunction {
    public Long eval(Long price, String channel) {
        return channel.startsWith("partner") ? price / 20 : price / 50;
    }
}
