package pgring.config;

import java.util.ArrayList;
import java.util.List;
import pgring.config.Key.Trait;

/** The keys of one topic, which is one table of the reference page. It is filled while its interface initialises. */
final class KeyGroup {
    private final String title;
    private final List<Key<?>> keys = new ArrayList<>();

    KeyGroup(String title) {
        this.title = title;
    }

    <T> Key<T> add(String name, ValueType<T> type, String defaultText, String help, Trait... traits) {
        Key<T> key = new Key<>(name, type, defaultText, help, List.of(traits));
        keys.add(key);
        return key;
    }

    String title() {
        return title;
    }

    List<Key<?>> keys() {
        return List.copyOf(keys);
    }
}
