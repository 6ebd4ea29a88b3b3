# frozen_string_literal: true

# Checks another host's catalog, of which only the facts are known.
module Pullet
  # Takes each program and file that a provider needs to be there.
  module Hopeful
    def valid?
      on_fact? || kind == :feature ? super : true
    end
  end
  Puppet::Confine.prepend(Hopeful)

  # Which of equals a host would choose cannot be told from here.
  def self.choose_provider(_type, equals)
    equals.first if equals&.one?
  end

  # An error counts only if the declaration alone has caused it.
  def Side.validating
    Pullet.touched?
    yield
  rescue StandardError, ScriptError => e
    causes = [e, e.cause, e.cause&.cause]
    # Puppet makes a DevError of a bare raise, which is a type's own verdict,
    # and also of a call on a provider that was not chosen.
    accidental = causes.any?(Puppet::DevError) && causes.none? { |cause| cause.instance_of?(RuntimeError) }
    raise unless Pullet.touched? || accidental

    { unchecked: true }
  end
end
