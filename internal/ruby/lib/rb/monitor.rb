# frozen_string_literal: true

class ThreadError < StandardError; end

# With one thread, a lock only has to notice its own misuse.
class Mutex
  def locked?
    @locked == true
  end
  alias owned? locked?

  def try_lock
    !locked? && (@locked = true)
  end

  def lock
    raise ThreadError, 'deadlock; recursive locking' unless try_lock

    self
  end

  def unlock
    raise ThreadError, 'Attempt to unlock a mutex which is not locked' unless locked?

    @locked = false
    self
  end

  def synchronize
    raise ThreadError, 'must be called with a block' unless block_given?

    lock
    begin
      yield
    ensure
      unlock
    end
  end
end

# A lock that its owner may take again, and so one that is always free.
module MonitorMixin
  def mon_synchronize
    mon_enter
    yield
  ensure
    mon_exit
  end
  alias synchronize mon_synchronize

  def mon_enter
    @mon_count = @mon_count.to_i + 1
    nil
  end

  def mon_exit
    raise ThreadError, 'current thread not owner' unless @mon_count&.positive?

    @mon_count -= 1
    nil
  end

  private

  def mon_initialize; end
end

# MonitorMixin as an object.
class Monitor
  include MonitorMixin
  alias enter mon_enter
  alias exit mon_exit
  undef mon_initialize
end
