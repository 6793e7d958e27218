package pgring.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Test;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.Recorded;

class PipelineTest {
    private static final String ERROR = "ESERROR~C22012~Mdivision by zero~~";

    private final Recorded server = new Recorded();
    private final Recorded holder = new Recorded();
    private final Pipeline pipeline = new Pipeline(server, () -> holder, (_, _) -> {});
    private final Owner first = new Owner();
    private final Owner second = new Owner();

    @Test
    void twoOwnersOnOneServerEachGetTheirOwnAnswers() {
        first.send("Qselect 1~");
        second.requests.close(Requests.MISSING);
        second.send("B~s~~~~~~~", "E~~~~~", "S");
        first.send("Qselect 3~");

        answer(
                "T1",
                "D1",
                "CSELECT 1~",
                "ZI",
                "3",
                "2",
                "Nnotice",
                "D2",
                "CSELECT 1~",
                "ZI",
                "T3",
                "D3",
                "CSELECT 1~",
                "ZI");

        assertThat(first.client.take()).containsExactly("T1", "D1", "CSELECT 1~", "ZI", "T3", "D3", "CSELECT 1~", "ZI");
        assertThat(second.client.take()).containsExactly("2", "Nnotice", "D2", "CSELECT 1~", "ZI");
        assertThat(holder.take()).isEmpty();
        assertThat(pipeline.isQuiet()).isTrue();
    }

    @Test
    void anErrorUndoesOnlyTheRestOfItsOwnersBatch() {
        List<String> outcomes = new ArrayList<>();
        Consequence<String> noted = new Consequence<>() {
            @Override
            public void commit(String name) {
                outcomes.add(name + " done");
            }

            @Override
            public void undo(String name, PgError error) {
                outcomes.add(name + (error == null ? " skipped" : " failed"));
            }
        };
        List.of("a", "b", "c")
                .forEach(name ->
                        first.requests.parseEmpty(Requests.reserved(name)).then(noted, name));
        first.send("S");
        second.requests.parseEmpty(Requests.reserved("d")).then(noted, "d");
        second.send("S");

        answer("1", ERROR, "ZI", "1", "ZI");

        assertThat(outcomes).containsExactly("a done", "c skipped", "b failed", "d done");
        assertThat(first.client.take()).containsExactly("E22012", "ZI");
        assertThat(second.client.take()).containsExactly("ZI");
    }

    @Test
    void aQueryOfPgringsIsAnOwnerLikeAnyOther() {
        OwnQuery own = OwnQuery.simple("select 'x'");
        own.sendTo(pipeline, () -> {});
        first.send("Qselect 1~");

        answer("T", "D~\1~~~\1x", "CSELECT 1~", "ZI", "D1", "CSELECT 1~", "ZI");

        assertThat(own.rows()).containsExactly(List.of("x"));
        assertThat(first.client.take()).containsExactly("D1", "CSELECT 1~", "ZI");
    }

    @Test
    void aFenceFindsTheEndOfAFailedCopyHoweverManySyncsItSwallowed() {
        for (List<String> late : List.of(List.<String>of(), List.of("ZI"))) {
            first.send("E~~~~~", "S");
            answer("G~~~");
            first.send("dbad", "S", "c", "S");
            answer(ERROR, "ZI");
            server.take();

            assertThat(pipeline.fenceIfInDoubt()).isTrue();
            assertThat(server.take()).containsExactly("S", "CSpgring_fence~", "H");
            late.forEach(this::answer);
            answer("ZI");
            assertThat(pipeline.isQuiet()).isFalse();
            answer("3");

            assertThat(pipeline.isQuiet()).isTrue();
            assertThat(first.client.take()).containsExactly("G~~~", "E22012", "ZI");
            assertThat(holder.take()).isEqualTo(late);
        }
    }

    @Test
    void anAnswerToNoRequestIsTheServersFault() {
        assertThatThrownBy(() -> answer("D1")).isInstanceOf(ProtocolViolation.class);
    }

    private void answer(String... frames) {
        assertThat(Recorded.offer(pipeline, frames)).isTrue();
    }

    private final class Owner implements FrameConsumer {
        final Recorded client = new Recorded();
        final Requests requests = new Requests(pipeline, () -> client);

        void send(String... frames) {
            assertThat(Recorded.offer(this, frames)).isTrue();
        }

        @Override
        public Offer onFrameStart(Frame frame) {
            switch (frame.type()) {
                case ClientMessage.QUERY -> requests.forward(frame, Reply.Kind.QUERY);
                case ClientMessage.BIND -> requests.forward(frame, Reply.Kind.BIND);
                case ClientMessage.EXECUTE -> requests.forward(frame, Reply.Kind.EXECUTE);
                case ClientMessage.SYNC -> requests.forwardSync(frame);
                default -> requests.forwardUnanswered(frame);
            }
            return Offer.TAKEN;
        }

        @Override
        public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
            throw new IllegalStateException("frames are whole");
        }
    }
}
