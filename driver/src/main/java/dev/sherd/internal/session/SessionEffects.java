package dev.sherd.internal.session;

import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;

/** Finds out, once for each plan, how its statement depends on the connection that runs it. */
public record SessionEffects(Session session) {
  public CachedPlan of(Tokens statement, Plan plan) throws SQLException {
    SessionEffect effect = effectOf(statement, plan);
    boolean passed = plan.step() instanceof Plan.PassThrough;
    boolean callsUserCode = plan.footprint().callsUserCode();
    return new CachedPlan(
        plan,
        effect,
        session
            .routines()
            .of(
                statement,
                passed
                    && (callsUserCode
                        || statement
                            .words(statement.all())
                            .matches(".* (FROM|INTO|UPDATE|TABLE) .*")),
                callsUserCode),
        session
            .cluster()
            .backend()
            .sessions()
            .lastKeyUse(statement, callsUserCode && effect == SessionEffect.KEEPS_STATE));
  }

  private SessionEffect effectOf(Tokens statement, Plan plan) throws SQLException {
    SessionSupport backend = session.cluster().backend().sessions();
    SessionEffect effect = backend.effectOf(statement);
    if (effect.compareTo(SessionEffect.READS_WARNINGS) >= 0) {
      return effect;
    }
    Set<String> called = names(statement, true);
    if (plan.step() instanceof Plan.PassThrough
        && plan.computed().isEmpty()
        && called.contains("set_config")) {
      // Sherd makes such settings itself, unless it could not parse the statement.
      return SessionEffect.KEEPS_STATE;
    }
    if (plan.footprint().callsUserCode()
        && !called.isEmpty()
        && session
            .peek(plan.step() instanceof Plan.PassThrough ? 0 : session.home().joinedOrAny())
            .call(connection -> backend.hasStatefulRoutine(connection, called))) {
      return SessionEffect.KEEPS_STATE;
    }
    if (plan.step() instanceof Plan.PassThrough untouched && untouched.writes()) {
      Set<String> tables = names(statement, false);
      if (session.peek(0).call(connection -> backend.writesLeaveValues(connection, tables))) {
        return SessionEffect.LEAVES_VALUES;
      }
    }
    // Sherd keeps the values of its own sequences itself.
    boolean sent = plan.step() instanceof Plan.PassThrough || plan.step() instanceof ReadPlan.Route;
    return (sent && plan.computed().isEmpty()) || effect.needsOwnTransaction()
        ? effect
        : SessionEffect.NONE;
  }

  private static Set<String> names(Tokens statement, boolean calledOnly) {
    Set<String> names = new HashSet<>();
    for (int i = 0; i < statement.size(); i++) {
      if (statement.get(i).isName() && (!calledOnly || statement.get(i + 1).is("("))) {
        names.add(statement.name(i));
      }
    }
    return names;
  }
}
