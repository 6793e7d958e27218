package pgring.e2e.conversation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * A test that takes a {@link Stage}. It is played against PostgreSQL itself and then through pgring in transaction mode,
 * on each engine, and the clients must receive the same both times.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@Execution(ExecutionMode.CONCURRENT)
@ExtendWith(Comparison.class)
@interface Conversation {
    /** How many servers its clients may keep to themselves. The pool grows by as many. */
    int pins() default 0;
}
