import java.io.FileOutputStream;
import java.io.OutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;

/** Compresses standard input as Spark would an event log. Arguments: the codec's name, and the file. */
public class Compress {
    public static void main(String[] arguments) throws Exception {
        CompressionCodec codec = CompressionCodec.createCodec(new SparkConf(false), arguments[0]);
        try (OutputStream out = codec.compressedContinuousOutputStream(new FileOutputStream(arguments[1]))) {
            System.in.transferTo(out);
        }
    }
}
