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
    yield
  end
  alias synchronize mon_synchronize

  def mon_initialize; end
  alias mon_enter mon_initialize
  alias mon_exit mon_initialize
end

# MonitorMixin as an object.
class Monitor
  include MonitorMixin
  alias enter mon_enter
  alias exit mon_exit
end
