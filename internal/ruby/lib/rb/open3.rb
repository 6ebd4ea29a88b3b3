# frozen_string_literal: true

# The ways to talk to a command while it runs. Those that only capture its output are in Go.
module Open3
  def popen3(first, *rest, &block)
    Open3.connect([first, *rest], [%i[out], %i[err]], &block)
  end

  def popen2(first, *rest, &block)
    Open3.connect([first, *rest], [%i[out]], &block)
  end

  def popen2e(first, *rest, &block)
    Open3.connect([first, *rest], [%i[out err]], &block)
  end

  module_function :popen3, :popen2, :popen2e

  # Starts a command with a pipe to its input, and one from each group of its outputs.
  def self.connect(command, outputs, &block)
    options = take_options(command)
    theirs, ours = [IO.pipe, *outputs.map { IO.pipe.reverse }].transpose
    begin
      pid = Process.spawn(*command, options.merge([:in, *outputs].zip(theirs).to_h))
    ensure
      theirs.each(&:close)
    end
    converse(ours, Process.detach(pid), &block)
  end

  def self.take_options(command)
    options = command.last.is_a?(Hash) ? command.pop : {}
    raise ArgumentError, 'wrong number of arguments (given 0, expected 1+)' if command.empty?

    options
  end
  private_class_method :take_options

  def self.converse(pipes, waiter)
    return [*pipes, waiter] unless block_given?

    begin
      yield(*pipes, waiter)
    ensure
      pipes.each(&:close)
      waiter.join
    end
  end
end
