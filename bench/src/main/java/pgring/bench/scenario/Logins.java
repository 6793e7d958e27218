package pgring.bench.scenario;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import pgring.bench.load.Clients;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/** What one login and logout costs, with no query between. */
public final class Logins implements Trial {
    private final Plan plan;
    private final Login login;

    Logins(Plan plan, Login login) {
        this.plan = plan;
        this.login = login;
    }

    public static Experiment run(Session session, List<Target> targets, List<Login> logins)
            throws IOException, InterruptedException {
        Study study = new Study(session, "logins", "What CPU does the pooler spend on a login and logout?", targets);
        for (Login login : logins) {
            study.measure(login.label(), targets, Setup.of(login, 0), new Logins(session.plan(), login));
        }
        return study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        boolean cold = instance.takeColdness(login.label() + " logins");
        return WarmUp.untilFlat(instance, cold, plan.warmUpSeconds(), () -> churn(instance, 1));
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        long cpuNs = instance.cpuNs();
        GeneratorMeter generator = new GeneratorMeter();
        double logins = churn(instance, plan.seconds());
        sample.putGeneratorLoad(generator.load());
        sample.put(Metric.LOGIN_RATE, logins / plan.seconds());
        if (instance.isPooler()) {
            sample.put(Metric.CPU_PER_LOGIN, (instance.cpuNs() - cpuNs) / 1e3 / logins);
        }
    }

    private double churn(Instance instance, int seconds) throws IOException, InterruptedException {
        return (double) Clients.churn(new Dialer(instance.endpoint(), login), Duration.ofSeconds(seconds));
    }
}
