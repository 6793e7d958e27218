package pgring.fuzz.simulation;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The pooler's own objects that can be reached from some roots, found by reflection, as a collector would find them. */
final class Reachable {
    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> part = type; part != null; part = part.getSuperclass()) {
                Arrays.stream(part.getDeclaredFields())
                        .filter(field -> isOwn(field.getDeclaringClass()))
                        .filter(field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible())
                        .forEach(fields::add);
            }
            return fields;
        }
    };

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final ArrayDeque<Object> unvisited = new ArrayDeque<>();
    private final List<Object> own = new ArrayList<>();

    Reachable(Object... roots) {
        reach(roots);
        while (!unvisited.isEmpty()) {
            visit(unvisited.pop());
        }
    }

    /** Those of one class, which may be private to its package. */
    List<Object> of(String className) {
        return own.stream()
                .filter(object -> object.getClass().getName().equals(className))
                .toList();
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller knows the field.
    static <T> T field(Object object, String name) {
        return (T) read(
                object,
                FIELDS.get(object.getClass()).stream()
                        .filter(field -> field.getName().equals(name))
                        .findFirst()
                        .orElseThrow());
    }

    private void visit(Object object) {
        switch (object) {
            case Object[] array -> Arrays.stream(array).forEach(this::reach);
            case Map<?, ?> map -> map.forEach((key, value) -> reach(new Object[] {key, value}));
            case Collection<?> members
            when object.getClass().getName().startsWith("java.") -> members.forEach(this::reach);
            case AtomicReference<?> reference -> reach(reference.get());
            case AtomicReferenceArray<?> array -> {
                for (int i = 0; i < array.length(); i++) {
                    reach(array.get(i));
                }
            }
            default -> {
                own.add(object);
                FIELDS.get(object.getClass()).stream()
                        .filter(field -> !field.getType().isPrimitive())
                        .forEach(field -> reach(read(object, field)));
            }
        }
    }

    private void reach(Object object) {
        if (object != null && !(object instanceof String) && seen.add(object)) {
            unvisited.push(object);
        }
    }

    private static boolean isOwn(Class<?> type) {
        return type.getName().startsWith("pgring.") && !type.getName().startsWith("pgring.fuzz.");
    }

    private static Object read(Object object, Field field) {
        try {
            return field.get(object);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
