# frozen_string_literal: true

require 'spec_helper'

describe 'shop::shout' do
  context 'passed' do
    it { is_expected.to run.with_params('é').and_return('É') }
    it { is_expected.to run.with_params('').and_raise_error(ArgumentError, /expects a String\[1\] value/) }
    it { expect(call_function('shop::twice', 4)).to eq(8) }
    it { expect { call_function('shop::twice') }.to raise_error(ArgumentError, /expects 1 argument/) }
  end

  context 'failed' do
    it { is_expected.to run.with_params('a').and_return('a') }
    it { is_expected.to run.with_params('a').and_raise_error(/anything/) }
    it { is_expected.to run.with_params(1).and_raise_error(TypeError) }
    it { is_expected.to run.with_params(1) }
  end
end
