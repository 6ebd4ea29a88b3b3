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
      reader = HTTPReader.new(socket)
      loop do
        status = reader.status
        response = class_for(status[1]).new(*status)
        reader.fields.each { |name, value| response.add_field(name, value) }
        return response.__send__(:answer, request, reader) unless response.is_a?(HTTPInformation)
      end
    end

    def initialize(http_version, code, message)
      @http_version = http_version
      @code = code
      @message = message
      @read = false
      initialize_http_header(nil)
    end

    def inspect
      "#<#{self.class} #{code} #{message} readbody=#{@read}>"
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

    def read_body(destination = nil, &block)
      raise IOError, "#{self.class}#read_body called twice" if @read && (destination || block)

      @read ? @body : receive(sink(destination, block))
    end

    def body
      read_body
    end
    alias entity body

    # Lets the caller's block see the response while its connection is open, and then reads what is left.
    def finish
      yield self if block_given?
      read_body
    ensure
      @reader = nil
    end

    private

    def answer(request, reader)
      @uri = request.uri
      @reader = reader
      @has_body = request.response_body_permitted? && !%w[204 205 304 305].include?(code)
      @decodes = request.decode_content && !key?('content-range')
      self
    end

    def packing
      self['content-encoding']&.downcase if @decodes
    end

    def packed?
      %w[gzip x-gzip deflate].include?(packing)
    end

    def sink(destination, block)
      raise ArgumentError, 'both arg and block given for HTTP method' if destination && block
      return ReadAdapter.new(block) if block

      destination || (packed? ? String.new : +'')
    end

    def receive(destination)
      raise IOError, 'attempt to read body out of block' unless @reader

      each_piece { |piece| destination << piece } if @has_body
      @read = true
      @body = (destination if @has_body)
    end

    def each_piece(&block)
      is_packed = packed?
      delete('content-encoding') if is_packed || %w[none identity].include?(packing)
      is_packed ? unpack(&block) : @reader.each_piece(self, &block)
    end

    def unpack
      packed = String.new
      @reader.each_piece(self) { |piece| packed << piece }
      text = Net.__inflate__(packed)
      self.content_length &&= text.bytesize
      yield text unless text.empty?
    end
  end

  HTTPResponse.__takes__('initialize', *[[String, NilClass]] * 3)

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
