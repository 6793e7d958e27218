package pgring.io.support;

import java.io.IOException;
import java.net.SocketAddress;
import pgring.io.Acceptor;
import pgring.io.EngineGauges;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;

/**
 * The system calls beneath a {@link DrivenEngine}. It reports what happens to its {@link Links}. A flush is a series of
 * calls from {@link #transmit} to {@link #closeSocket}, ended by {@link #poll}.
 *
 * @param <L> the driver's kind of link
 */
public interface Driver<L extends Link> {
    Links links();

    void startAccepting(Listener listener, Acceptor acceptor);

    void stopAccepting(Listener listener);

    /** No acceptor hears anything more. */
    void stopAllAccepting();

    /** Starts to connect. */
    L connect(SocketAddress address, SocketOptions options) throws IOException;

    L adopt(Socket socket);

    /** Offers the whole queue to the kernel without waiting, and reports the outcome before {@link #poll} returns. */
    void transmit(L link);

    void shutdownOutput(L link);

    /** Asks the kernel for the events that the link now wants. */
    void watch(L link);

    /** Withdraws from the socket. Until that is done it returns false, and touches the link when there is progress. */
    boolean letGo(L link);

    void closeSocket(L link);

    /** Waits for events, and calls no handler. Afterwards all receive memory that was delivered is free again. */
    void poll(long timeoutNs);

    int dispatch();

    /** As {@link pgring.io.Engine#dispatch(int)}. */
    default int dispatch(int most) {
        return dispatch();
    }

    void wakeUp();

    EngineGauges gauges(int sockets, long spillBytes);

    /** Frees everything. The links have ended. */
    void close();
}
