# frozen_string_literal: true

module REXML
  # The declaration that starts a document.
  class XMLDecl < Child
    attr_accessor :version, :standalone
    attr_reader :writethis

    # Gives the declaration of a document that has none. It is not written.
    def self.default
      new.tap(&:nowrite)
    end

    def initialize(version = nil, encoding = nil, standalone = nil)
      super()
      @version = version || '1.0'
      self.encoding = encoding
      @standalone = standalone
    end

    def encoding
      @encoding || 'UTF-8'
    end

    def encoding=(name)
      @encoding = name&.upcase
      dowrite
    end

    def dowrite
      @writethis = true
    end

    def nowrite
      @writethis = false
    end

    def node_type
      :xmldecl
    end

    def clone
      XMLDecl.new(version, @encoding, standalone).tap { |copy| copy.nowrite unless writethis }
    end

    def inspect
      '<?xml ... ?>'
    end

    def to_s
      quote = Context.quote(parent, :prologue_quote)
      fields = { version: version, encoding: @encoding, standalone: standalone }.compact
      writethis ? "<?xml #{fields.map { |name, value| "#{name}=#{quote}#{value}#{quote}" }.join(' ')}?>" : +''
    end

    private

    def check(text)
      __refuse__("XML in #{encoding} with more than ASCII") unless encoding == 'UTF-8' || text.ascii_only?
    end
  end

  # A document type that declares nothing of its own.
  class DocType < Child
    SOURCE = /\A<!DOCTYPE\s+([^\s>"']+)(?:\s+(SYSTEM|PUBLIC)((?:\s+(?:"[^"]*"|'[^'"]*')){1,2}))?\s*>\z/.freeze

    attr_reader :name

    def initialize(source)
      super()
      @name, @kind, literals = SOURCE.match(source)&.captures
      @literals = literals.to_s.scan(/"[^"]*"|'[^']*'/).map { |literal| %("#{literal[1..-2]}") }
      __refuse__('this XML document type') unless @name && @literals.size == [nil, 'SYSTEM', 'PUBLIC'].index(@kind)
    end

    def to_s
      "<!DOCTYPE #{[name, *@kind, *@literals].join(' ')}>"
    end

    def node_type
      :doctype
    end

    %i[clone inspect].each { |name| define_method(name) { __refuse__("the method REXML::DocType##{name}") } }
  end

  # The options of an element. Code may change them at any time, so they are checked wherever one would count.
  module Context
    QUOTES = { attribute_quote: :quote, prologue_quote: :quote }.freeze

    def self.check(context)
      unknown, = context&.find { |name, value| value && QUOTES[name] != value }
      __refuse__("the option #{unknown.inspect} of a REXML document") if unknown
      context
    end

    def self.quote(element, option)
      check(element&.context)&.[](option) ? '"' : "'"
    end
  end
end
