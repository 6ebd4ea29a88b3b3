# frozen_string_literal: true

module Puppet
  module ResourceApi
    # What a provider is given to log with, and to learn of its type.
    class BaseContext
      attr_reader :type

      def initialize(definition)
        @type = definition.is_a?(Hash) ? TypeDefinition.new(definition) : definition
      end

      # Each takes a message, with or without titles before it.
      %i[debug info notice warning err].each do |level|
        define_method(level) do |*arguments|
          subject = arguments.size == 2 ? subject_of(arguments.shift) : @subject || type.name
          Puppet.send(level, "#{subject}: #{arguments.join(', ')}")
        end
      end

      # Each logs how its block ended. An error in it fails the resource, once set has returned.
      { creating: :notice, updating: :notice, deleting: :notice, failing: :warning }.each do |action, level|
        define_method(action) do |titles, message: action.to_s.capitalize, &block|
          timed(titles, message, block) do |seconds|
            send(level, "Finished #{'failing ' if action == :failing}in #{seconds} seconds")
          end
        end
      end

      %i[created updated deleted].each do |action|
        define_method(action) { |titles, message: action.to_s.capitalize| notice("#{message}: #{titles}") }
      end

      def processing(title, _current, wanted, message = 'Processing', &block)
        timed(title, message, block) { |took| notice("Finished processing #{title} in #{took} seconds: #{wanted}") }
      end

      def processed(title, current, wanted)
        notice("Processed #{title} from #{current} to #{wanted}")
      end

      def attribute_changed(title, attribute, current, wanted, message: nil)
        from, to = [current, wanted].map { |value| value.is_a?(Numeric) || !value ? value || 'nil' : "'#{value}'" }
        notice(["#{title}: attribute '#{attribute}' changed from #{from} to #{to}", message].compact.join(': '))
      end

      def failed(titles, message: 'Updating has failed')
        err(titles, message)
      end

      def log_exception(exception, message: 'Error encountered', **)
        err("#{message}: #{exception}")
      end

      def failed?
        @failed
      end

      def reset_failed
        @failed = false
      end

      def feature_support?(feature)
        type.feature?(feature)
      end

      def device
        raise 'no device configured'
      end
      alias transport device

      private

      def timed(titles, message, work)
        began = Time.now
        @subject = "#{subject_of(titles)}: #{message}"
        work.call
        yield seconds_since(began)
      rescue StandardError => e
        log_exception(e, message: "Failed after #{seconds_since(began)} seconds")
        @failed = true
      ensure
        @subject = nil
      end

      def seconds_since(began)
        seconds = Time.now - began
        format(seconds < 1 ? '%.6f' : '%.2f', seconds)
      end

      def subject_of(titles)
        titles == [] ? type.name : "#{type.name}[#{[titles].flatten.compact.join(', ')}]"
      end
    end

    class PuppetContext < BaseContext; end
  end
end
