package pgring.dynamic;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import pgring.dynamic.Fragment.Choice;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.OrEmpty;
import pgring.dynamic.Fragment.Row;

/** Applies a function, such as trim, to all that a fragment may be. */
class View {
    /** A loop that applies it to its own result would never end. */
    private static final int MAX_VIEWS = 16;

    private final UnaryOperator<Fragment> ofLeaf;
    private final Map<Choice, Choice> seen = new IdentityHashMap<>(2);

    /** The function takes texts, holes and arguments. */
    View(UnaryOperator<Fragment> ofLeaf) {
        this.ofLeaf = ofLeaf;
    }

    Fragment of(Fragment value) {
        return switch (value) {
            case Choice choice when choice.views == MAX_VIEWS -> Hole.UNKNOWN;
            case Choice choice ->
                seen.computeIfAbsent(choice, _ -> new Choice(choice.views + 1, () -> ofEach(choice.options())));
            case Joined joined -> new Joined(ofEach(joined.parts()));
            case OrEmpty optional -> new OrEmpty(of(optional.value()));
            case Elements array -> new Elements(of(array.each()));
            case Row row -> Fragment.oneOf(ofEach(row.values()));
            case Hole.NULL -> value;
            default -> ofLeaf.apply(value);
        };
    }

    private List<Fragment> ofEach(List<Fragment> values) {
        return values.stream().map(this::of).toList();
    }
}
