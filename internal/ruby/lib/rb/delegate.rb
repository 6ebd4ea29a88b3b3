# frozen_string_literal: true

# Passes each call that it does not define on to another object, which a subclass gives in __getobj__.
class Delegator
  undef_method :to_s, :inspect, :!~, :===, :<=>, :hash, :to_json, :to_yaml

  def initialize(object)
    __setobj__(object)
  end

  def method_missing(name, ...)
    target = __getobj__
    return super(name) unless target.respond_to?(name)

    target.__send__(name, ...)
  end

  def respond_to_missing?(name, _include_private)
    __getobj__.respond_to?(name)
  end

  def methods(*)
    __getobj__.methods | super
  end

  def ==(other)
    other.equal?(self) || __getobj__ == other
  end

  def eql?(other)
    other.equal?(self) || other.eql?(__getobj__)
  end

  def !
    !__getobj__
  end

  def freeze
    __getobj__.freeze
    super
  end

  def initialize_copy(original)
    __setobj__(original.__getobj__.dup)
  end
end

# A Delegator that is given its object.
class SimpleDelegator < Delegator
  def __getobj__
    return @delegate_sd_obj if defined?(@delegate_sd_obj)
    return yield if block_given?

    raise ArgumentError, 'not delegated'
  end

  def __setobj__(object)
    raise ArgumentError, 'cannot delegate to self' if equal?(object)

    @delegate_sd_obj = object
  end
end

Object.define_method(:DelegateClass) { |_superclass, &body| Class.new(SimpleDelegator, &body) }
