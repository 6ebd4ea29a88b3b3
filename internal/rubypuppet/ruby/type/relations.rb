# frozen_string_literal: true

module Puppet
  # Says that one resource comes before another.
  Relationship = Struct.new(:source, :target)

  class Type
    RELATIONS = %i[require before subscribe notify].freeze

    # How a type declares its automatic relationships. A later block for the same type replaces an earlier.
    module Relations
      RELATIONS.each do |relation|
        define_method("auto#{relation}") { |type, &block| automatic(relation)[type] = block }
        define_method("eachauto#{relation}") { |&block| automatic(relation).each_pair(&block) }
      end

      def relationship_params
        RELATIONS.map { |relation| metaparamclass(relation) }
      end

      private

      def automatic(relation)
        (@automatic ||= {})[relation] ||= {}
      end
    end

    # The relationships of one resource.
    module Related
      RELATIONS.each do |relation|
        define_method("auto#{relation}") { |among = nil| autorelation(relation, among) }
      end

      def autorelation(relation, among = nil)
        others = []
        self.class.send("eachauto#{relation}") do |type, block|
          others.concat(named_by(block, type, among || catalog)) if Pullet.type?(type)
        end
        inward = %i[require subscribe].include?(relation)
        others.map { |other| inward ? Relationship.new(other, self) : Relationship.new(self, other) }
      end

      def parent
        catalog&.container_of(self)
      end

      def ancestors
        []
      end

      def depthfirst?
        false
      end

      private

      def named_by(block, type, among)
        names = instance_eval(&block) || []
        (names.is_a?(Array) ? names : [names]).compact.filter_map do |other|
          other.is_a?(Puppet::Type) ? other : among.resource(type, other)
        end
      end
    end
  end
end
