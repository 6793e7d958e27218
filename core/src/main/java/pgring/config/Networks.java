package pgring.config;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** A list of address ranges. */
public final class Networks {
    private final List<Network> networks;

    private Networks(List<Network> networks) {
        this.networks = networks;
    }

    static Networks parse(String text) {
        List<Network> networks = new ArrayList<>();
        for (String item : Text.items(text)) {
            Network network = Network.parse(item);
            if (network.isEmpty()) {
                throw new ConfigException(Text.quote(item)
                        + " has address bits beyond its prefix; clear them, or drop the prefix to name one host");
            }
            networks.add(network);
        }
        return new Networks(List.copyOf(networks));
    }

    public boolean isEmpty() {
        return networks.isEmpty();
    }

    public boolean contains(InetAddress address) {
        byte[] bytes = address.getAddress();
        for (Network network : networks) {
            if (network.contains(bytes)) {
                return true;
            }
        }
        return false;
    }
}
