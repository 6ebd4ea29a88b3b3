# frozen_string_literal: true

# Responses, with a class for each status, and the errors that stand for them.
module Net
  class ProtocolError < StandardError; end

  # What an error knows of its response.
  module HTTPExceptions
    attr_reader :response

    def initialize(message, response)
      super(message)
      @response = response
    end
  end

  %i[HTTPError HTTPRetriableError HTTPClientException HTTPFatalError].each do |name|
    const_set(name, Class.new(ProtocolError).include(HTTPExceptions))
  end
  HTTPServerException = HTTPClientException

  # The answer of a server.
  class HTTPResponse
    include HTTPHeader

    EXCEPTION_TYPE = HTTPError

    attr_reader :http_version, :code, :message
    attr_writer :body
    attr_accessor :uri
    alias msg message

    def self.class_for(code)
      CODE_TO_OBJ[code] || CODE_CLASS_TO_OBJ[code[0]] || HTTPUnknownResponse
    end

    def self.read_from(socket, request)
      version, code, message, headers, body = Net.__read_response__(socket, request.method)
      response = class_for(code).new(version, code, message)
      headers.each { |name, values| response.add_field(name, values) }
      response.uri = request.uri
      response.instance_variable_set(:@source, body) if request.response_body_permitted? && !%w[204 304].include?(code)
      response
    end

    def initialize(http_version, code, message)
      @http_version = http_version
      @code = code
      @message = message
      initialize_http_header(nil)
    end

    def inspect
      "#<#{self.class} #{code} #{message} readbody=#{@source.nil?}>"
    end

    def code_type
      self.class
    end

    def error!
      raise self.class::EXCEPTION_TYPE.new("#{code} #{message.dump}", self)
    end

    def value
      error! unless is_a?(HTTPSuccess)
    end

    def read_body(destination = nil)
      source = @source
      @source = nil
      raise IOError, "#{self.class}#read_body called twice" if destination && !source
      return @body unless source
      return @body = destination ? destination << source.read : source.read unless block_given?

      yield source.readpartial(16_384) until source.eof?
    end

    def body
      read_body
    end
    alias entity body

    # Lets the caller's block see the response while its connection is open, and then reads what is left.
    def finish
      yield self if block_given?
      read_body
    end
  end

  class HTTPUnknownResponse < HTTPResponse; end

  HTTPResponse::CODE_CLASS_TO_OBJ = {
    HTTPInformation: HTTPError, HTTPSuccess: HTTPError, HTTPRedirection: HTTPRetriableError,
    HTTPClientError: HTTPClientException, HTTPServerError: HTTPFatalError
  }.each.with_index(1).to_h do |(name, error), digit|
    [digit.to_s, const_set(name, Class.new(HTTPResponse) { const_set(:EXCEPTION_TYPE, error) })]
  end

  HTTPResponse::CODE_TO_OBJ = __statuses__.to_h do |code, name|
    [code.to_s, const_set(name, Class.new(HTTPResponse::CODE_CLASS_TO_OBJ[code.to_s[0]]))]
  end
end
