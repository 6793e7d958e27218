package pgring.tls;

import org.jspecify.annotations.Nullable;

/** What a finished handshake established. */
final class Negotiated {
    static final Negotiated NOTHING = new Negotiated("", null, null);

    final String description;
    final @Nullable String peerCommonName;
    final byte @Nullable [] channelBinding;

    Negotiated(String description, @Nullable String peerCommonName, byte @Nullable [] channelBinding) {
        this.description = description;
        this.peerCommonName = peerCommonName;
        this.channelBinding = channelBinding;
    }
}
