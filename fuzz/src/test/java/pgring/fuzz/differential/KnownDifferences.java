package pgring.fuzz.differential;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgring.fuzz.differential.Conversation.Turn;

/** The differences that docs/transaction-pooling.md lists and that the generator can produce. Nothing else is excused. */
final class KnownDifferences {
    private static final Pattern CHANGES_CHANNELS =
            Pattern.compile("(?<!un)listen|execute.*flush.*(unlisten|quit|discard all)");
    private static final Pattern EXECUTES_BEHIND_AN_END =
            Pattern.compile("query (rollback|commit).*; execute [abc]\\b.*");
    private static final Pattern ONLY_PREPARES = Pattern.compile("\\[\\S+ ((parse|describe|close)[^|]*\\| )+flush");
    private static final Pattern NOTIFIES_THEN_LISTENS =
            Pattern.compile("notify.*(commit|end)([^|]*;|.*execute - . ((close|parse|describe)[^|]*. )*query) listen");
    private static final Pattern UNLISTENS_IN_PIECES = Pattern.compile("/\\d+: .*execute.*(unlisten|quit|discard all)");
    private static final Pattern EXECUTES_LATER = Pattern.compile("query .+; execute [abc]\\b.*");
    private static final Pattern GETS_ADDITIONS =
            Pattern.compile("query [^;]*(reset |to default|quit|forget|changing|front|do \\$).*");
    private static final Pattern NAMES_A_STATEMENT =
            Pattern.compile("(execute|deallocate( prepare)?) ([abc]\\b|pgring_)");
    private static final Pattern NESTS_A_NAME = Pattern.compile("parse b (execute|deallocate) ");
    private static final Pattern ERROR_OF_BIND = Pattern.compile("E ERROR (08P01|42P03|22P02) .*");
    private static final Pattern ERROR_OF_PARSE = Pattern.compile("E ERROR (25P02|0A000|42P01|42703|42883|55P03) .*");

    private static final Map<String, Integer> USES = new ConcurrentSkipListMap<>();

    private KnownDifferences() {}

    /** How often each excuse has changed or forgiven a conversation, a line each. */
    static String uses() {
        return USES.entrySet().stream()
                .map(use -> "excuse used %5d times: %s%n".formatted(use.getValue(), use.getKey()))
                .collect(Collectors.joining());
    }

    private static boolean count(String excuse, boolean applies) {
        USES.merge(excuse, applies ? 1 : 0, Integer::sum);
        return applies;
    }

    private static String count(String excuse, String before, String after) {
        return count(excuse, !after.equals(before)) ? after : before;
    }

    /** In the midst of a loan, code that resets a startup parameter and goes on is refused. */
    static boolean isRefusedForItsReset(String pooled) {
        return count("reset that needs another backend", pooled.startsWith("E ERROR 0A000 this statement may reset"));
    }

    /** PostgreSQL may run a replaced routine from a backend's cache in a transaction that was already open, and a used backend has one. */
    static boolean runsTheRoutineOfItsTransactionsStart(String direct, String pooled) {
        return count("routine replaced during a transaction", direct.startsWith("D ") && pooled.endsWith("harmless"));
    }

    /** A failed transaction can be given no statement for an EXECUTE that follows its end in the same Query. */
    static boolean executesBehindAFailedTransaction(String pooled, String cause) {
        return count(
                "EXECUTE behind the end of a failed transaction",
                pooled.startsWith("E ERROR 26000 ")
                        && EXECUTES_BEHIND_AN_END.matcher(cause).matches());
    }

    /**
     * PostgreSQL promises nothing of a notification that commits before the LISTEN does. And a shared one waits for the end of
     * its client's batch, which may bring an UNLISTEN. A Parse or Describe that pgring answers itself opens no transaction, so
     * one may come sooner. PostgreSQL itself delivers one between a commit and an UNLISTEN only if it has to wait for a piece there.
     *
     * @param meanwhile all turns since this client was last idle
     */
    static boolean racesAChangeOfChannels(char client, List<Turn> meanwhile) {
        String own = meanwhile.stream()
                .filter(turn -> turn.client() == client)
                .toList()
                .toString();
        boolean othersNotify = meanwhile.stream()
                .anyMatch(turn -> turn.client() != client && turn.toString().contains("notify"));
        return count(
                "notification that races a change of channels",
                NOTIFIES_THEN_LISTENS.matcher(own).find()
                        || (own.contains("notify")
                                && UNLISTENS_IN_PIECES.matcher(own).find())
                        || (othersNotify
                                && (CHANGES_CHANNELS.matcher(own).find()
                                        || ONLY_PREPARES.matcher(own).lookingAt())));
    }

    /** A statement that pgring adds to a Query makes PostgreSQL 18 commit a batch that it would leave open. */
    static boolean commitsBehindAnExecute(String direct, String pooled, String cause) {
        return count(
                "Query with additions behind an Execute",
                direct.equals("Z T")
                        && pooled.equals("Z I")
                        && GETS_ADDITIONS.matcher(cause).matches());
    }

    /** PostgreSQL keeps an empty portal from a Bind that failed late. */
    static boolean lacksThePortalOfAFailedBind(String direct, String pooled) {
        return count("portal of a failed Bind", direct.equals("I") && pooled.matches("E ERROR (34000|25P02) .*"));
    }

    static boolean mayBeOfAHiddenParse(String pooled, String cause) {
        return cause.startsWith("bind") && ERROR_OF_PARSE.matcher(pooled).matches();
    }

    /** EXECUTE and DEALLOCATE may not find a protocol-level statement from a query over 64 KB, and DEALLOCATE does find a reserved name. */
    static boolean namesAStatementInALongQuery(Turn turn) {
        return count(
                "statement named in a long query",
                turn.messages().stream()
                        .anyMatch(message -> message.contains("{70000}")
                                && NAMES_A_STATEMENT.matcher(message).find()));
    }

    /** Nor may they from a statement that EXECUTE runs. */
    static String withoutNestedStatementNames(String conversation) {
        return count(
                "statement named by an executed one",
                conversation,
                NESTS_A_NAME.matcher(conversation).find()
                        ? conversation.replaceAll("(?<=query |; |parse . )execute b", "execute q")
                        : conversation);
    }

    /** Channels that pin and channels on the shared connection do not keep their order relative to each other. */
    static boolean isOtherOrderOfChannels(List<String> direct, List<String> pooled) {
        return count(
                "order between channels",
                !direct.equals(pooled) && byChannel(direct).equals(byChannel(pooled)));
    }

    private static Map<String, List<String>> byChannel(List<String> notifications) {
        return notifications.stream().collect(Collectors.groupingBy(shown -> shown.substring(0, shown.indexOf('\\'))));
    }

    /** A Bind that is wrong, of a statement that cannot be parsed again either, may get either error. */
    static boolean isOtherOfTwoErrors(String direct, String pooled) {
        return count(
                "the other of two errors",
                ERROR_OF_BIND.matcher(direct).matches()
                        && ERROR_OF_PARSE.matcher(pooled).matches());
    }

    /** A statement that names another in an EXECUTE has that parsed again, and so meets its error or lock before it runs. */
    static boolean failsBeforeItsExecute(String direct, String pooled, String cause, Set<String> executing) {
        return count(
                "error of an executed statement before it runs",
                executing.stream()
                                .anyMatch(name ->
                                        cause.matches("parse\\S* . execute b|(bind . |bind-binary-results |describe )"
                                                + name + "( .*)?"))
                        && !direct.startsWith("E ")
                        && !pooled.startsWith("E ERROR 25P02 ")
                        && ERROR_OF_PARSE.matcher(pooled).matches());
    }

    /** A Query's EXECUTE has its statement parsed again before the statements in front of it have run. */
    static boolean failsBeforeItsQuery(String pooled, String cause) {
        return count(
                "error of an executed statement before its Query",
                pooled.matches("E ERROR (42P01|42703|42883) .*")
                        && EXECUTES_LATER.matcher(cause).matches());
    }

    /** The portal that a failed Query leaves points into freed memory. PostgreSQL itself answers its Execute either way, by what came between. */
    static boolean executesThePortalOfAFailedQuery(String direct, String pooled) {
        return count(
                "portal of a failed Query",
                direct.equals("E ERROR 55000 portal \"\" cannot be run") && pooled.startsWith("E ERROR 25P02 "));
    }

    /** A wait for a lock that ends while a statement is parsed again names the place in its text. */
    static boolean isLockErrorWithAPosition(String direct, String pooled) {
        return count(
                "lock error with a position",
                direct.startsWith("E ERROR 55P03 ") && pooled.matches(Pattern.quote(direct) + " at \\d+"));
    }

    /** An unnamed statement that is no longer valid lacks its ParameterDescription. */
    static boolean isInvalidUnnamedWithoutParameters(String direct, String pooled, String cause) {
        return count(
                "invalid unnamed statement described",
                direct.startsWith("t ") && ERROR_OF_PARSE.matcher(pooled).matches() && cause.equals("describe -"));
    }

    /** A text that would now be read otherwise than at its Parse is refused. */
    static boolean isRefusedForItsSpelling(String pooled) {
        return count(
                "prepared under another spelling", pooled.startsWith("E ERROR 0A000 the statement was prepared under"));
    }

    /** An unnamed statement that its client never described takes the current shape where it is parsed again. */
    static boolean isUndescribedStaleUnnamed(String direct, String cause) {
        return count(
                "undescribed unnamed statement",
                direct.startsWith("E ERROR 0A000 cached plan")
                        && cause.matches("(bind . |bind-binary-results |describe )-.*"));
    }
}
