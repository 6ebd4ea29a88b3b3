# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The checks on a declaration and on what its provider returns.
    module ResourceChecks
      # A resource that was found on the system, rather than declared, need not be complete.
      def validate
        return if @found || @parameters.each_value.any? { |attribute| Pullet.deferred?(attribute.value) }

        missing = missing_attributes & type_definition.with_behaviour(:parameter)
        raise ResourceError, not_provided('parameters', missing) if missing.any?
      end

      def raise_missing_attrs
        return if @found || [nil, :absent].include?(value(:ensure))

        missing = missing_attributes - [:ensure]
        raise ResourceError, not_provided('attributes', missing) if missing.any?
      end

      private

      def missing_attributes
        type_definition.mandatory.select { |name| value(name).nil? }
      end

      def not_provided(kind, names)
        "The following mandatory #{kind} were not provided:\n    *  #{names.join(", \n    *  ")}"
      end

      def check_canonical(state)
        return if Puppet[:strict] == :off || !type_definition.feature?('canonicalize')

        canonical = canonicalized(Marshal.load(Marshal.dump(state)))
        return if canonical.nil? || canonical == state

        ResourceApi.complain("#{type}[#{title}]#get has not provided canonicalized values.\n" \
                             "Returned values:       #{state.inspect}\nCanonicalized values:  #{canonical.inspect}")
      end

      def check_unchangeable(current, wanted)
        return unless current[:ensure] == 'present' && wanted[:ensure] == 'present'

        wanted.slice(*type_definition.with_behaviour(:init_only)).each do |name, value|
          next if value == current[name]

          message = "Attempting to change `#{name}` init_only attribute value from `#{current[name]}` to `#{value}`"
          ResourceApi.complain(message, ResourceError)
        end
      end
    end

    # The instance methods of a type.
    module ResourceMethods
      include ResourceChecks

      %i[type_definition my_provider context].each { |method| define_method(method) { self.class.send(method) } }

      def initialize(declared)
        @found = !declared.is_a?(Resource)
        declared = self.class.hash2resource(declared) if @found
        origin = %i[file line catalog].to_h { |detail| [detail, declared.send(detail)] }
        super(Resource.new(self.class, declared.title, origin.merge(parameters: canonical_attributes(declared))))
        merge_tags_from(declared)
      end

      def name
        name_var ? self[name_var] : title
      end

      def rsapi_title
        self.class.build_title(type_definition, self)
      end

      def rsapi_canonicalized_target_state
        @rsapi_canonicalized_target_state ||= begin
          own = @parameters.select { |name, _| type_definition.attributes.key?(name) }
          canonicalized(own.transform_values(&:rs_value))
        end
      end

      def rsapi_current_state
        @rsapi_current_state || refresh_current_state
      end

      def refresh_current_state
        names = @parameters.slice(*type_definition.namevars).transform_values(&:value)
        state = self.class.fetch([rsapi_title]).find { |found| names.all? { |name, value| found[name] == value } }
        return @rsapi_current_state = absent_state unless state

        type_definition.check_schema(state)
        cache_current_state(state)
      end

      def cache_current_state(state)
        check_canonical(state)
        @rsapi_current_state = state.dup
      end

      def retrieve
        Resource.new(self.class, title, parameters: rsapi_current_state).tap do |state|
          state[:ensure] = state[:ensure].to_sym if state[:ensure].is_a?(String)
          raise_missing_attrs
        end
      end

      def generate
        ask_provider(:generate) if type_definition.feature?('custom_generate')
      end

      def ask_provider(method, *details)
        raise DevError, "No #{method} method found within the types provider" unless my_provider.respond_to?(method)

        my_provider.send(method, context, rsapi_title, *details, rsapi_current_state, rsapi_canonicalized_target_state)
      end

      def flush
        raise_missing_attrs
        wanted = rsapi_canonicalized_target_state
        return if rsapi_current_state == wanted

        check_unchangeable(rsapi_current_state, wanted)
        send_changes(rsapi_title => { is: rsapi_current_state, should: wanted })
        @rsapi_current_state = wanted
      end

      private

      # The provider gets secrets still wrapped.
      def canonical_attributes(declared)
        given = declared.to_hash
        secret = Pops::Types::PSensitiveType::Sensitive
        declared.sensitive_parameters.each { |name| given[name] = secret.new(given[name]) }
        given.each_value.any? { |value| Pullet.deferred?(value) } ? given : canonicalized(given)
      end

      def canonicalized(state)
        type_definition.feature?('canonicalize') ? my_provider.canonicalize(context, [state]).first : state
      end

      def absent_state
        state = rsapi_title.is_a?(Hash) ? rsapi_title : { title: rsapi_title }
        type_definition.ensurable? ? state.merge(ensure: :absent) : state
      end

      def send_changes(changes)
        options = type_definition.feature?('supports_noop') ? { noop: noop? } : {}
        my_provider.set(context, changes, **options)
        raise 'Execution encountered an error' if context.failed?
      ensure
        context.reset_failed
      end
    end
  end
end
