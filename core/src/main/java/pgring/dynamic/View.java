package pgring.dynamic;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.UnaryOperator;
import pgring.dynamic.Fragment.Choice;
import pgring.dynamic.Fragment.Elements;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Joined;
import pgring.dynamic.Fragment.OrElse;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Fragment.Text;

/** Applies a function, such as trim, to all that a fragment may be. It does so a level at a time, and only for SQL that is run. */
class View {
    /** A loop that applies it to its own result would never end. */
    private static final int MAX_VIEWS = 16;

    private final UnaryOperator<Fragment> ofLeaf;
    private final IdentityHashMap<Fragment, Choice> seen = new IdentityHashMap<>(2);

    /** The function takes texts, holes and arguments. */
    View(UnaryOperator<Fragment> ofLeaf) {
        this.ofLeaf = ofLeaf;
    }

    final Fragment of(Fragment value) {
        int views = value instanceof Choice choice ? choice.views + 1 : 1;
        return views > MAX_VIEWS
                ? Hole.UNKNOWN
                : seen.computeIfAbsent(value, _ -> new Choice(views, work -> optionsOf(value, work)));
    }

    /** For any fragment but a choice. */
    Fragment apply(Fragment value) {
        return switch (value) {
            case Joined joined -> new Joined(ofEach(joined.parts()));
            case OrElse optional -> new OrElse(of(optional.value()), of(optional.other()));
            case Elements array -> new Elements(of(array.each()));
            case Row row -> Fragment.oneOf(ofEach(row.values()));
            case Hole.NULL -> value;
            default -> ofLeaf.apply(value);
        };
    }

    private List<Fragment> optionsOf(Fragment value, Work work) {
        switch (value) {
            case Choice choice -> {
                work.addSteps(choice.options(work).size());
                return ofEach(choice.options(work));
            }
            case Text text -> work.addCharacters(text.to() - text.from());
            case Joined joined -> work.addSteps(joined.parts().size());
            case Row row -> work.addSteps(row.values().size());
            default -> {}
        }
        return List.of(apply(value));
    }

    private List<Fragment> ofEach(List<Fragment> values) {
        return values.stream().map(this::of).toList();
    }
}
