package pgring.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.openjdk.jmh.Main;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

@Command(name = "micro", description = "Runs the JMH benchmarks. Other arguments go to JMH, such as: Scanner -prof gc")
final class MicroCommand implements Callable<Integer> {
    @Unmatched
    private List<String> arguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        List<String> words = new ArrayList<>(arguments);
        words.addAll(List.of("-foe", "true"));
        Main.main(words.toArray(String[]::new));
        return 0;
    }
}
