package pgring.uring;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What this kernel's io_uring can do beyond the baseline of Linux 5.19.
 *
 * @param quietSends a send that succeeds needs no completion, so the call that submits it can also sleep
 * @param reliableEnd a multishot receive notices an end of stream that comes together with the last bytes
 */
record Features(
        boolean deferTaskRun, boolean multishotReceive, boolean quietSends, boolean reliableEnd, boolean noIoWait) {
    Map<String, String> describe() {
        Map<String, String> described = new LinkedHashMap<>();
        described.put("defer_taskrun", onOff(deferTaskRun));
        described.put("multishot_receive", onOff(multishotReceive));
        described.put("quiet_sends", onOff(quietSends));
        described.put("hang_up_polls", onOff(needsHangUpPolls()));
        described.put("no_iowait", onOff(noIoWait));
        return described;
    }

    boolean needsHangUpPolls() {
        return multishotReceive && !reliableEnd;
    }

    private static String onOff(boolean on) {
        return on ? "on" : "off";
    }
}
