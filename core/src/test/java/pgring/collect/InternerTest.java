package pgring.collect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InternerTest {
    @Test
    void remembersValuesInUseThoughTheyCollide() {
        Interner<String> interner = new Interner<>();
        List<String> first = IntStream.range(0, 10_000)
                .mapToObj(i -> interner.intern("user" + i))
                .toList();

        assertThat(IntStream.range(0, first.size()))
                .allSatisfy(i -> assertThat(interner.intern("user" + i)).isSameAs(first.get(i)));
    }
}
