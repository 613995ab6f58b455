package dev.sherd.internal.error;

import dev.sherd.internal.sql.Refusal;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;

/**
 * An exception that carries its {@link Failure}. Frameworks act on an exception's JDBC subclass, so
 * each of those has a subclass here.
 */
@SuppressWarnings("serial")
public interface Classified {
  Failure failure();

  /** A copy of the error that carries the failure too. */
  static SQLException like(SQLException error, Failure failure) {
    if (error instanceof SQLTimeoutException) {
      return new TimedOutException(error, failure);
    } else if (error instanceof SQLFeatureNotSupportedException) {
      return new UnsupportedException(error, failure);
    } else if (error instanceof SQLNonTransientConnectionException) {
      return new DisconnectedException(error, failure);
    } else if (error instanceof SQLDataException) {
      return new BadDataException(error, failure);
    } else if (error instanceof SQLIntegrityConstraintViolationException) {
      return new ViolationException(error, failure);
    } else if (error instanceof SQLTransactionRollbackException) {
      return new RolledBackException(error, failure);
    }
    return error instanceof SQLSyntaxErrorException
        ? new BadSyntaxException(error, failure)
        : new GeneralException(error, failure);
  }

  /** A classified SQLTimeoutException. */
  final class TimedOutException extends SQLTimeoutException implements Classified {
    private final Failure failure;

    private TimedOutException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLFeatureNotSupportedException. */
  final class UnsupportedException extends Refusal implements Classified {
    private final Failure failure;

    private UnsupportedException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLNonTransientConnectionException. */
  final class DisconnectedException extends SQLNonTransientConnectionException
      implements Classified {
    private final Failure failure;

    private DisconnectedException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLDataException. */
  final class BadDataException extends SQLDataException implements Classified {
    private final Failure failure;

    private BadDataException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLIntegrityConstraintViolationException. */
  final class ViolationException extends SQLIntegrityConstraintViolationException
      implements Classified {
    private final Failure failure;

    private ViolationException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLTransactionRollbackException. */
  final class RolledBackException extends SQLTransactionRollbackException implements Classified {
    private final Failure failure;

    private RolledBackException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLSyntaxErrorException. */
  final class BadSyntaxException extends SQLSyntaxErrorException implements Classified {
    private final Failure failure;

    private BadSyntaxException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }

  /** A classified SQLException. */
  final class GeneralException extends SQLException implements Classified {
    private final Failure failure;

    private GeneralException(SQLException e, Failure failure) {
      super(e.getMessage(), e.getSQLState(), e.getErrorCode(), e.getCause());
      this.failure = failure;
    }

    @Override
    public Failure failure() {
      return failure;
    }
  }
}
